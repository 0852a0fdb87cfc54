/* Preloaded into a command, this makes one of its writes to a file fail.
 *
 * FAIL_AT is the number of that write. FAIL_HOW is `once`, `always` (a disk that stays full) or
 * `kill`. If LIST_WRITES names a file, each write adds a line to it.
 */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long writes;

static void list(const char *call, unsigned long inode) {
    const char *path = getenv("LIST_WRITES");
    if (!path)
        return;
    char line[64];
    int length = snprintf(line, sizeof line, "%s %lu\n", call, inode);
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    syscall(SYS_write, file, line, length);
    close(file);
}

static bool fails(const char *call, unsigned long inode) {
    const char *at = getenv("FAIL_AT"), *how = getenv("FAIL_HOW");
    list(call, inode);
    if (!at || !how || ++writes < atol(at) || (writes > atol(at) && !strcmp(how, "once")))
        return false;
    if (!strcmp(how, "kill"))
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

static bool fails_on(const char *call, int file) {
    struct stat found;
    return fstat(file, &found) == 0 && S_ISREG(found.st_mode) && fails(call, found.st_ino);
}

ssize_t write(int file, const void *data, size_t size) {
    return fails_on("write", file) ? -1 : syscall(SYS_write, file, data, size);
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t at) {
    return fails_on("write", file) ? -1 : syscall(SYS_pwrite64, file, data, size, at);
}

int ftruncate64(int file, off64_t size) {
    return fails_on("truncate", file) ? -1 : (int)syscall(SYS_ftruncate, file, size);
}

int rename(const char *from, const char *to) {
    return fails("rename", 0) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
