/* Start-up code, and a console through semihosting. */
#include "board.h"

#include <stdint.h>
#include <string.h>

extern char stack_top[], data_image[], data_begin[], data_end[], bss_begin[],
    bss_end[];
int main(void);

static void semihost(uint32_t operation, uintptr_t argument) {
  __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab"
                   :
                   : "r"(operation), "r"(argument)
                   : "r0", "r1", "memory");
}

void board_print(const char *text) { semihost(0x04, (uintptr_t)text); }

static void stop(int status) {
  semihost(0x18, status == 0 ? 0x20026 : 0x20023);
}

static void fault(void) {
  board_print("fault\n");
  stop(1);
}

void reset(void) {
  /* CPACR: switch the floating-point unit on. */
  *(volatile uint32_t *)0xe000ed88 |= 0xf << 20;
  __asm__ volatile("dsb\n isb" ::: "memory");
  memcpy(data_begin, data_image, data_end - data_begin);
  memset(bss_begin, 0, bss_end - bss_begin);
  stop(main());
}

__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
