"""An HTTP server that does nothing, on the stack that `serve` uses. It prints its port."""

import asyncio

from aiohttp import web


async def answer(request: web.BaseRequest) -> web.Response:
    return web.Response(body=b"{}", content_type="application/json")


async def main() -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(web.Server(answer, access_log=None), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
