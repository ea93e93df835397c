#include "Spawn.h"

#include <csignal>
#include <dirent.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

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

// Before glibc 2.34, and in musl and Bionic, there is no closefrom.
void closeDescriptors(int first) {
  constexpr long closeRange = 436;
  if (syscall(closeRange, first, UINT32_MAX, 0) == 0)
    return;
  for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end;
       ++descriptor)
    syscall(SYS_close, descriptor);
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

void Spawn::closeFrom(int descriptor) {
  DIR *folder = opendir("/proc/self/fd");
  if (!folder)
    return;
  while (const dirent *entry = readdir(folder))
    if (auto number = int(std::strtol(entry->d_name, nullptr, 10));
        number >= descriptor)
      posix_spawn_file_actions_addclose(&actions, number);
  closedir(folder);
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
