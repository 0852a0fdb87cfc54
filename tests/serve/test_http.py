import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamlogit.serve import limits
from spamlogit.service.verdicts import GTUBE
from tests.serve.running import serving
from tests.support import CHAT, SCAM, gibberish, mail, run_json, run_json_lines

PREDICT = "/v1/predict"


@pytest.mark.parametrize("explain", [False, True])
def test_the_verdicts_are_those_of_predict(server, saved, explain):
    texts = [SCAM, CHAT, "", "привет, как твои дела", f"{CHAT} " * 200 + SCAM]
    expected = run_json_lines("predict", *["--explain"] * explain, *texts)
    for answer in expected:
        del answer["text"]
    answer = server.http(PREDICT, {"texts": texts, "explain": explain})
    assert answer == {"model": run_json("inspect")["id"], "results": expected}


def test_requests_that_are_scored_together_get_their_own_answers(server, model):
    requests = [gibberish(number % 4, seed=number) for number in range(200)]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda texts: server.http(PREDICT, {"texts": texts}), requests)
    for texts, answer in zip(requests, answers, strict=True):
        assert [r["probability"] for r in answer["results"]] == model.predict_proba(texts).tolist()


def test_a_raw_mail(server, model):
    (result,) = server.http(f"{PREDICT}?explain=true", mail(SCAM))["results"]
    assert result["probability"] == model.predict_proba([mail(SCAM)])[0]
    assert result["reasons"]
    (result,) = server.http(PREDICT, mail(GTUBE))["results"]
    assert (result["label"], result["rule"]) == ("spam", "GTUBE")


def test_threshold_and_review(saved):
    with serving("--threshold", 1, "--review", 0.5) as running:
        assert running.labels("Claim your prize", CHAT) == ["unsure", "ham"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b"{", 400, "not valid JSON"),
        (b"\xff", 400, "UTF-8"),
        (b"[" * 100_000, 400, "nested"),
        (b'["a"]', 400, '"texts"'),
        (b'{"texts": "a"}', 400, "list of strings"),
        (b'{"texts": ["a", 1]}', 400, "texts[1]"),
        (b'{"texts": [], "explain": "no"}', 400, "true or false"),
        (b'{"texts": [], "treshold": 1}', 400, "treshold"),
        (json.dumps({"texts": [""] * (limits.TEXTS + 1)}).encode(), 413, "10,000"),
    ],
    ids=range(10),
)
def test_a_bad_body_is_named(server, body, status, cause):
    assert (
        cause in server.http(PREDICT, body, status=status, Content_Type="application/json")["error"]
    )


@pytest.mark.parametrize("padding", [0, limits.SMALL_BODY_BYTES])
def test_a_body_may_begin_with_a_byte_order_mark(server, padding):
    body = (json.dumps({"texts": [SCAM]}) + " " * padding).encode("utf-8-sig")
    (result,) = server.http(PREDICT, body, Content_Type="application/json")["results"]
    assert result["label"] == "spam"


def test_a_lone_surrogate_does_not_reach_the_answer(server):
    answer = server.http(PREDICT, {"texts": ["prize\ud800"], "explain": True})
    assert [reason["text"] for reason in answer["results"][0]["reasons"]] == ["prize\ufffd"]


def test_other_refusals(server):
    assert server.http("/nowhere", status=404)["error"]
    assert "POST" in server.http(PREDICT, status=405)["error"]
    assert "--allow-learn" in server.http("/v1/learn?as=ham", mail(), status=403)["error"]
    assert "--allow-learn" in server.http("/v1/forget", mail(), status=403)["error"]
    assert server.http(PREDICT, mail(), status=415, Content_Encoding="gzip")["error"]


def test_a_large_body_is_refused_before_it_is_sent(server):
    too_long = str(limits.REQUEST_BYTES + 1)
    assert "limit" in server.http(PREDICT, b"", status=413, Content_Length=too_long)["error"]


def test_a_body_in_chunks_has_the_same_limit(server):
    head = f"POST {PREDICT} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    chunk = b"%x\r\n%s\r\n" % (limits.JSON_BYTES + 1, b" " * (limits.JSON_BYTES + 1))
    request = f"{head}Transfer-Encoding: chunked\r\n\r\n".encode() + chunk + b"0\r\n\r\n"
    with server.connect("http") as connection:
        connection.sendall(request)
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_what_a_web_page_may_send_is_refused(server, kind):
    assert server.http(PREDICT, {"texts": []}, status=415, Content_Type=kind)["error"]


def test_without_a_token_the_host_must_be_this_one(server):
    for host in "localhost:1", "[::1]:80", "127.0.0.1", "LOCALHOST":
        assert server.http("/health", Host=host)["status"] == "ok"
    for host in "pages.example", "localhost.pages.example", "127.0.0.1.pages.example:80":
        assert "Host" in server.http(PREDICT, {"texts": []}, status=403, Host=host)["error"]


def test_the_token_guards_every_v1_route(saved):
    with serving("--allow-learn", env={"SPAMLOGIT_TOKEN": "sesame"}) as running:
        for path in PREDICT, "/v1/learn?as=ham", "/v1/forget":
            for given in "", "Bearer", "Bearer sesam", "Basic sesame", "Bearer é":
                running.http(path, mail(), status=401, Authorization=given)
            running.http(path, mail(), Authorization="Bearer sesame", Host="filter.example")
        assert running.http("/health")["status"] == "ok"


def test_a_lesson_is_in_use_when_it_is_acknowledged(learner):
    assert "?as=" in learner.http("/v1/learn", {"texts": [SCAM]}, status=400)["error"]
    answer = learner.http("/v1/learn?as=ham", {"texts": [SCAM]})
    assert (learner.labels(SCAM), learner.http("/health")["model"]) == (["ham"], answer["id"])
    assert answer == run_json("learn", "--as", "ham", SCAM) | {"learned": 1, "known": 0}
    assert learner.http("/v1/forget", {"texts": [SCAM]})["forgotten"] == 1
    assert learner.labels(SCAM) == ["spam"]


def test_metrics_count_both_listeners(learner):
    learner.labels(SCAM, CHAT)
    learner.spamd("CHECK", mail(SCAM))
    text = learner.http("/metrics")
    assert 'spamlogit_verdicts_total{label="spam"} 2.0' in text
    assert 'spamlogit_requests_total{code="0",listener="spamd"} 1.0' in text


def test_the_description_is_true_of_the_routes(saved, journalled):
    with serving("--allow-learn", env={"SPAMLOGIT_ADMIN_TOKEN": "boss"}) as running:
        description = running.http("/openapi.json")
        schemas = description["components"]["schemas"]
        assert schemas["Texts"]["properties"]["texts"]["maxItems"] == limits.TEXTS
        assert len(description["paths"]) == 10
        queries = {"/v1/learn": "?as=ham", "/v1/undo": "?by=kim", "/v1/purge": "?author=kim"}
        for path, methods in description["paths"].items():
            body = {"texts": [CHAT]} if "post" in methods else None
            body = {} if path in ("/v1/undo", "/v1/purge") else body
            answer = running.http(path + queries.get(path, ""), body, Authorization="Bearer boss")
            if named := re.search(r"schemas/(\w+)", json.dumps(methods)):
                schema = schemas[named[1]]
                assert set(answer) == set(schema["required"])
                if path in ("/v1/history", "/v1/lessons"):
                    wanted = schema["properties"]["results"]["items"]["required"]
                    assert set(answer["results"][0]) == set(wanted)


def test_the_log_holds_no_message_text(learner):
    learner.send(b"POST /secret words HTTP/9\r\nsecret\r\n\r\n", "http")
    learner.send(b"secret words\r\n")
    learner.http(PREDICT, b'{"secret', status=400, Content_Type="application/json")
    learner.http("/v1/learn?as=spam", {"texts": ["secret words"]})
    assert "secret" not in learner.log
