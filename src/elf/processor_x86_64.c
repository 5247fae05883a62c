// The Processor for x86-64. Instructions vary in length and are not decoded here, so the functions
// that read code search it for patterns of bytes.
#include "elf/private.h"

#include <string.h>

#define ENDBR64 0xf3, 0x0f, 0x1e, 0xfa

// A displacement counts from the next instruction, which starts where its four bytes end.
enum { FROM_NEXT = -4 };

static const uint8_t jump_through[] = {
    ENDBR64, 0xff, 0x25, 0, 0, 0, 0, // jmp *operand(%rip)
};
static const uint8_t with_second[] = {
    ENDBR64, 0x48, 0x8d, 0x35, 0, 0, 0, 0, // lea operand(%rip), %rsi
    0xe9,    0,    0,    0,    0,          // jmp function
};
static const uint8_t guarded[] = {
    ENDBR64, 0x4c, 0x8b, 0x1d, 0, 0, 0, 0, // mov operand@GOTPCREL(%rip), %r11
    0xe9,    0,    0,    0,    0,          // jmp function
};

// GNU_PROPERTY_X86_FEATURE_1_AND, with IBT and SHSTK. An older <elf.h> lacks the names.
static const uint32_t marks[] = FEATURE_NOTE(0xc0000002, 3);

static Range range(uint32_t type) {
  if (type == R_X86_64_32 || type == R_X86_64_32S || type == R_X86_64_TPOFF32) return RANGE_NOWHERE;
  return type == R_X86_64_PC32 ? RANGE_SAME_FILE : RANGE_ANYWHERE;
}

// Any four bytes may be an instruction's operand, so each offset is tried. The two bytes before it
// tell whether it is a call, a jump, or a load relative to %rip. In code with fixed addresses, any
// other positive value may be an address too.
static void scan_code(const CodeScan *scan) {
  for (size_t at = 2; at + sizeof(int32_t) <= scan->code.size; at++) {
    int32_t value = 0;
    memcpy(&value, scan->code.data + at, sizeof value);
    uint64_t place = scan->start + at, relative = place + sizeof value + (uint64_t)(int64_t)value;
    uint8_t first = scan->code.data[at - 2], second = scan->code.data[at - 1];
    if (second == 0xe8 || second == 0xe9 || (first == 0xff && second == 0x15)) // call, jmp, call *
      scan->found(scan->data, (AddressUse){place, relative, true});
    else if ((first == 0x8d || first == 0x8b) && (second & 0xc7) == 5) // lea or mov from %rip
      scan->found(scan->data, (AddressUse){place, relative, false});
    else if (scan->is_fixed && value > 0)
      scan->found(scan->data, (AddressUse){place, (uint64_t)value, false});
  }
}

// Looks for `movl $1, PLACE` and a later `mov PLACE, REGISTER`. A place is encoded as a ModRM byte
// and up to five more bytes.
static bool reloads_one(Span code) {
  enum { STORE = 0xc7, LOAD = 0x8b, ALL_BUT_REGISTER = 0xc7, LONGEST_PLACE = 6 };
  static const uint8_t one[] = {1, 0, 0, 0};
  for (size_t store = 0; store < code.size; store++)
    for (size_t size = 2; code.data[store] == STORE && size <= LONGEST_PLACE; size++) {
      const uint8_t *place = code.data + store + 1;
      size_t next = store + 1 + size + sizeof one;
      if (next > code.size || memcmp(place + size, one, sizeof one) != 0) continue;
      for (const uint8_t *load = code.data + next; load + size < code.data + code.size; load++)
        if (load[0] == LOAD && (load[1] & ALL_BUT_REGISTER) == place[0] &&
            memcmp(load + 2, place + 1, size - 1) == 0)
          return true;
    }
  return false;
}

const Processor processor_x86_64 = {
    .name = "x86_64",
    .machine = EM_X86_64,
    .targets = "x86_64-linux",
    .marks = {(const uint8_t *)marks, sizeof marks},
    .address = R_X86_64_64,
    .address32 = R_X86_64_32,
    .relative = R_X86_64_RELATIVE,
    .range = range,
    .jump_through = {{jump_through, sizeof jump_through}, {{6, R_X86_64_PC32, FROM_NEXT, false}}},
    .with_second = {{with_second, sizeof with_second},
                    {{7, R_X86_64_PC32, FROM_NEXT, false}, {12, R_X86_64_PLT32, FROM_NEXT, true}}},
    .guarded = {{guarded, sizeof guarded},
                {{7, R_X86_64_GOTPCREL, FROM_NEXT, false}, {12, R_X86_64_PLT32, FROM_NEXT, true}}},
    .scan = scan_code,
    .reloads_one = reloads_one,
};
