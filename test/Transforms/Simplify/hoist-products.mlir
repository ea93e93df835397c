// RUN: nn-opt %s --nn-fuse-ops | nn-opt | FileCheck %s

!sequence = tensor<4x3xf32>
!matrix = tensor<3x3xf32>
!row = tensor<1x3xf32>
!count = tensor<i32>
!index = tensor<1x1xi32>
!flag = tensor<i1>

// CHECK-LABEL: @every_row
// CHECK: %[[ALL:.*]] = nn.matmul %arg0, %arg1
// CHECK: nn.loop
// CHECK: nn.gather %[[ALL]]
// CHECK-NOT: nn.matmul
func.func @every_row(%x: !sequence, %w: !matrix, %go: !flag) -> !row {
  %start = nn.constant dense<0> : !count
  %step = nn.constant dense<1> : !count
  %limit = nn.constant dense<4> : !count
  %true = nn.constant dense<true> : !flag
  %zeros = nn.constant dense<0.0> : !row
  %0:2 = nn.loop %true(%start, %zeros) : (!flag, !count, !row) -> (!count, !row) {
  ^bb0(%i: !count, %sum: !row):
    %index = nn.reshape %i to [1, 1] : (!count) -> !index
    %row = nn.gather %x, %index axis 0 : (!sequence, !index) -> !row
    %product = nn.matmul %row, %w : (!row, !matrix) -> !row
    %total = nn.add %sum, %product : (!row, !row) -> !row
    %next = nn.add %i, %step : (!count, !count) -> !count
    %more = nn.compare lt %next, %limit : (!count, !count) -> !flag
    nn.yield %more, %next, %total : !flag, !count, !row
  }
  return %0#1 : !row
}

// CHECK-LABEL: @past_the_end
// CHECK: nn.loop
// CHECK: nn.matmul
func.func @past_the_end(%x: !sequence, %w: !matrix, %go: !flag) -> !row {
  %start = nn.constant dense<0> : !count
  %step = nn.constant dense<1> : !count
  %limit = nn.constant dense<5> : !count
  %true = nn.constant dense<true> : !flag
  %zeros = nn.constant dense<0.0> : !row
  %0:2 = nn.loop %true(%start, %zeros) : (!flag, !count, !row) -> (!count, !row) {
  ^bb0(%i: !count, %sum: !row):
    %index = nn.reshape %i to [1, 1] : (!count) -> !index
    %row = nn.gather %x, %index axis 0 : (!sequence, !index) -> !row
    %product = nn.matmul %row, %w : (!row, !matrix) -> !row
    %total = nn.add %sum, %product : (!row, !row) -> !row
    %next = nn.add %i, %step : (!count, !count) -> !count
    %more = nn.compare lt %next, %limit : (!count, !count) -> !flag
    nn.yield %more, %next, %total : !flag, !count, !row
  }
  return %0#1 : !row
}

// CHECK-LABEL: @every_other_row
// CHECK: nn.loop
// CHECK: nn.matmul
func.func @every_other_row(%x: !sequence, %w: !matrix, %go: !flag) -> !row {
  %start = nn.constant dense<0> : !count
  %step = nn.constant dense<2> : !count
  %limit = nn.constant dense<4> : !count
  %true = nn.constant dense<true> : !flag
  %zeros = nn.constant dense<0.0> : !row
  %0:2 = nn.loop %true(%start, %zeros) : (!flag, !count, !row) -> (!count, !row) {
  ^bb0(%i: !count, %sum: !row):
    %index = nn.reshape %i to [1, 1] : (!count) -> !index
    %row = nn.gather %x, %index axis 0 : (!sequence, !index) -> !row
    %product = nn.matmul %row, %w : (!row, !matrix) -> !row
    %total = nn.add %sum, %product : (!row, !row) -> !row
    %next = nn.add %i, %step : (!count, !count) -> !count
    %more = nn.compare lt %next, %limit : (!count, !count) -> !flag
    nn.yield %more, %next, %total : !flag, !count, !row
  }
  return %0#1 : !row
}

// CHECK-LABEL: @may_end_early
// CHECK: nn.loop
// CHECK: nn.matmul
func.func @may_end_early(%x: !sequence, %w: !matrix, %go: !flag) -> !row {
  %start = nn.constant dense<0> : !count
  %step = nn.constant dense<1> : !count
  %limit = nn.constant dense<4> : !count
  %true = nn.constant dense<true> : !flag
  %zeros = nn.constant dense<0.0> : !row
  %0:2 = nn.loop %true(%start, %zeros) : (!flag, !count, !row) -> (!count, !row) {
  ^bb0(%i: !count, %sum: !row):
    %index = nn.reshape %i to [1, 1] : (!count) -> !index
    %row = nn.gather %x, %index axis 0 : (!sequence, !index) -> !row
    %product = nn.matmul %row, %w : (!row, !matrix) -> !row
    %total = nn.add %sum, %product : (!row, !row) -> !row
    %next = nn.add %i, %step : (!count, !count) -> !count
    %more = nn.compare lt %next, %limit : (!count, !count) -> !flag
    %both = nn.and %more, %go : (!flag, !flag) -> !flag
    nn.yield %both, %next, %total : !flag, !count, !row
  }
  return %0#1 : !row
}
