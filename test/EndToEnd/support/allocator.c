/* Replaces the aligned operator new and delete, from which the runtime takes
 * all of its tensors' memory. It counts buffers and, with GUARD_PAGES, ends
 * each one at a page that cannot be touched. Alignment leaves a gap of under 64
 * bytes before that page, so a write there is found when the buffer is freed.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *aligned_new(size_t bytes,
                  size_t alignment) __asm__("_ZnwmSt11align_val_t");
void aligned_delete(void *memory,
                    size_t alignment) __asm__("_ZdlPvSt11align_val_t");
void sized_delete(void *memory, size_t bytes,
                  size_t alignment) __asm__("_ZdlPvmSt11align_val_t");
_Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

long allocation_count;

/* NaN in every float type, so that a read of what nobody wrote shows. */
enum { FILL = 0xff };

/* It lies just before the buffer. */
typedef struct {
  unsigned char *pages, *guard;
  size_t bytes;
} block;

static size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

static void *map_guarded(size_t padded, size_t bytes) {
  size_t page = getpagesize(), usable = round_up(sizeof(block) + padded, page);
  unsigned char *pages = mmap(NULL, usable + page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + usable, page, PROT_NONE))
    return NULL;
  unsigned char *memory = memset(pages + usable - padded, FILL, padded);
  ((block *)memory)[-1] = (block){pages, pages + usable, bytes};
  return memory;
}

void *aligned_new(size_t bytes, size_t alignment) {
  ++allocation_count;
  size_t padded = round_up(bytes, alignment);
  void *memory = GUARD_PAGES ? map_guarded(padded, bytes)
                             : aligned_alloc(alignment, padded);
  if (!memory)
    throw_bad_alloc();
  return memory;
}

void aligned_delete(void *memory, size_t alignment) {
  (void)alignment;
  if (!GUARD_PAGES || !memory) {
    free(memory);
    return;
  }
  block owner = ((block *)memory)[-1];
  for (unsigned char *at = (unsigned char *)memory + owner.bytes;
       at < owner.guard; ++at)
    if (*at != FILL)
      abort();
  munmap(owner.pages, owner.guard - owner.pages + getpagesize());
}

void sized_delete(void *memory, size_t bytes, size_t alignment) {
  (void)bytes;
  aligned_delete(memory, alignment);
}
