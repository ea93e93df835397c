/* Written by train.py: a 6 that the model was not trained on, from
 * "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak
 * (UCI Machine Learning Repository, CC BY 4.0). */
/* clang-format off */
static const float held_out_digit[8 * 8] = {
     0,  0,  1, 13,  7,  0,  0,  0,
     0,  0,  7, 14,  2,  0,  0,  0,
     0,  0, 13,  5,  0,  0,  0,  0,
     0,  0, 16,  3,  0,  0,  0,  0,
     0,  3, 16, 10, 12, 12,  3,  0,
     0,  3, 16, 11,  5,  9, 12,  0,
     0,  1, 13, 11,  4, 13, 11,  0,
     0,  0,  1, 12, 16, 11,  2,  0,
};
