/* Classifies one digit, with no operating system and no heap. */
#include "../digits/held_out_digit.h"
#include "board.h"
#include "digits.h"

static char arena[DIGITS_ARENA_BYTES];

int main(void) {
  nn_set_arena(arena, sizeof arena);
  nn_execution *execution;
  float probabilities[DIGITS_OUTPUT_0_ELEMENTS];
  if (nn_execution_for_model(&digits_model, &execution) ||
      digits_run(execution, held_out_digit, probabilities)) {
    board_print(nn_last_error());
    return 1;
  }

  char answer[] = "The digit is 0\n";
  char *best = &answer[sizeof answer - 3];
  for (int digit = 1; digit < DIGITS_OUTPUT_0_ELEMENTS; ++digit)
    if (probabilities[digit] > probabilities[*best - '0'])
      *best = (char)('0' + digit);
  board_print(answer);
  return 0;
}
