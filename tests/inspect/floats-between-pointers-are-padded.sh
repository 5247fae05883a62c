#!/usr/bin/env bash
# Two floats between pointers take as much room as two doubles, and the layout shows why.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample sample.o -c -arch=sm_90
layout='.kernels[0].layout | [.total, .padding, .smallest.total, .smallest.order]'
same "$(query "$layout" --kernel floats sample.o)" '[40,8,32,[0,2,4,1,3]]'
same "$(query "$layout" --kernel doubles sample.o)" '[40,0,40,[0,1,2,3,4]]'

succeeds cuweld inspect --kernel floats sample.o
diff - <(sed -n '/OFFSET/,$p' out) <<'TEXT'
    # OFFSET  SIZE   ALIGN  BYTES             TYPE
    1      0     8       8  ########          float*
    2      8     4       4  ####              float
          12     4          ....              (padding)
    3     16     8       8  ########          float*
    4     24     4       4  ####              float
          28     4          ....              (padding)
    5     32     8       8  ########          float*
  total: 40 bytes, of which 8 are padding
  smallest order: 32 bytes, which saves 8
    1  float*
    3  float*
    5  float*
    2  float
    4  float
TEXT
