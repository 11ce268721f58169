// It is linked statically, so no runtime gets into it. It runs its arguments as a child, if it has any.
// After --become, it replaces itself with them.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int status = 0;
  if (argc > 2 && strcmp(argv[1], "--become") == 0)
    return write(STDOUT_FILENO, "launched\n", 9) != 9 || execv(argv[2], argv + 2) != 0;
  if (argc > 1 && fork() == 0) return execvp(argv[1], argv + 1);
  wait(&status);
  return status != 0;
}
