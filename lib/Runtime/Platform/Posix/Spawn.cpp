#include "Spawn.h"

#include "Retry.h"
#include "System.h"

#include <csignal>
#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace nn::runtime {

ExitStatus decodeWaitStatus(int status) {
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                             : ExitStatus{.code = WEXITSTATUS(status)};
}

std::vector<char *> toArguments(Command &command) {
  std::vector<char *> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i)
    arguments[i] = command[i].data();
  return arguments;
}

std::vector<int> listDescriptors(int first) {
  std::vector<int> open;
  DIR *folder = opendir(descriptorFolder);
  if (!folder)
    return open;
  while (const dirent *entry = readdir(folder))
    if (auto number = int(std::strtol(entry->d_name, nullptr, 10));
        number >= first && number != dirfd(folder))
      open.push_back(number);
  closedir(folder);
  return open;
}

#ifdef __WALL
constexpr int anyChild = __WALL;
#else
constexpr int anyChild = 0;
#endif

bool isStillOurs(pid_t child) {
  siginfo_t info;
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT | anyChild) ==
         0;
}

std::optional<int> killAndReap(pid_t child) {
  if (!isStillOurs(child))
    return std::nullopt;
  kill(-child, SIGKILL);
  // The application may have given up the right to, and must not wait then.
  int options = anyChild | (kill(child, SIGKILL) == 0 ? 0 : WNOHANG);
  int status = 0;
  return retry(waitpid, child, &status, options) == child
             ? std::optional(status)
             : std::nullopt;
}

Spawn::Spawn(std::string program, Command words)
    : program(std::move(program)), command(std::move(words)),
      arguments(toArguments(command)) {
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
}

Spawn::~Spawn() {
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

void Spawn::redirect(int from, int to) {
  posix_spawn_file_actions_adddup2(&actions, from, to);
}

void Spawn::closeFrom(int first) {
  for (int descriptor : listDescriptors(first))
    posix_spawn_file_actions_addclose(&actions, descriptor);
}

void Spawn::detach() {
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                            POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF);
}

int Spawn::run(pid_t &child) const {
  return posix_spawnp(&child, program.c_str(), &actions, &attributes,
                      arguments.data(), environ);
}

} // namespace nn::runtime
