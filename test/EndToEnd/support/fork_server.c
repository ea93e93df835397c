/* Preloaded into a tool, it stops the tool before main() and forks it for each
 * request. See fork_server.py.
 *
 * A request, on standard input, is the arguments with a null after each. It
 * carries descriptors: the working folder, standard output and standard error.
 * The reply is the child's wait status. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 17, TIMEOUT_SECONDS = 600 };

typedef int (*main_function)(int, char **, char **);
static main_function tool_main;

static void close_all(const int *descriptors) {
  for (int i = 0; i < 3; ++i)
    close(descriptors[i]);
}

static int run_tool(char *text, ssize_t length, const int *descriptors) {
  static char *arguments[MOST_BYTES];
  int count = 0;
  for (char *next = text; next < text + length; next += strlen(next) + 1)
    arguments[count++] = next;
  if (fchdir(descriptors[0]) != 0)
    abort();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(descriptors[1], STDOUT_FILENO);
  dup2(descriptors[2], STDERR_FILENO);
  close_all(descriptors);
  alarm(TIMEOUT_SECONDS);
  return tool_main(count, arguments, environ);
}

static int serve(int, char **, char **) {
  unsetenv("LD_PRELOAD");
  for (;;) {
    static char text[MOST_BYTES];
    int descriptors[3], status = 0;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof descriptors)];
    struct iovec contents = {text, sizeof text};
    struct msghdr message = {.msg_iov = &contents,
                             .msg_iovlen = 1,
                             .msg_control = rights,
                             .msg_controllen = sizeof rights};
    ssize_t length = recvmsg(STDIN_FILENO, &message, 0);
    if (length <= 0 || message.msg_flags & MSG_TRUNC)
      _exit(0);
    memcpy(descriptors, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof descriptors);
    pid_t child = fork();
    if (child == 0)
      return run_tool(text, length, descriptors);
    close_all(descriptors);
    if (child < 0 || waitpid(child, &status, 0) != child)
      _exit(1);
    send(STDIN_FILENO, &status, sizeof status, MSG_NOSIGNAL);
  }
}

int __libc_start_main(main_function function, int count, char **arguments,
                      void *init, void *fini, void *loader_fini, void *stack) {
  __typeof__(&__libc_start_main) next = dlsym(RTLD_NEXT, "__libc_start_main");
  tool_main = function;
  return next(serve, count, arguments, init, fini, loader_fini, stack);
}
