// The Processor for aarch64. Every instruction is one 32-bit word, so loading an address takes two:
// adrp gives its page of 4 KiB, and an add or a load supplies the offset in that page.
#include "elf/private.h"

#define BTI_C 0xd503245f
#define BRANCH 0x14000000

static const uint32_t jump_through[] = {
    BTI_C,
    0x90000010, // adrp x16, operand
    0xf9400210, // ldr x16, [x16, :lo12:operand]
    0xd61f0200, // br x16
};
static const uint32_t with_second[] = {
    BTI_C,
    0x90000001, // adrp x1, operand
    0x91000021, // add x1, x1, :lo12:operand
    BRANCH,
};
// A linker may lengthen a branch with code that overwrites x16 and x17, so this thunk passes the
// address in x9.
static const uint32_t guarded[] = {
    BTI_C,
    0x90000009, // adrp x9, :got:operand
    0xf9400129, // ldr x9, [x9, :got_lo12:operand]
    BRANCH,
};

// GNU_PROPERTY_AARCH64_FEATURE_1_AND, with BTI and PAC. An older <elf.h> lacks the names.
static const uint32_t marks[] = FEATURE_NOTE(0xc0000000, 3);

static Range range(uint32_t type) {
  if ((type >= R_AARCH64_MOVW_UABS_G0 && type <= R_AARCH64_MOVW_SABS_G2) ||
      (type >= R_AARCH64_TLSLE_MOVW_TPREL_G2 && type <= R_AARCH64_TLSLE_LDST64_TPREL_LO12_NC))
    return RANGE_NOWHERE;
  return type >= R_AARCH64_LD_PREL_LO19 && type <= R_AARCH64_ADR_PREL_PG_HI21_NC ? RANGE_SAME_FILE
                                                                                 : RANGE_ANYWHERE;
}

static uint64_t sign_extended(uint32_t value, unsigned bits) {
  uint64_t sign = (uint64_t)1 << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// The scan ignores branches: each register is taken to hold the page that the nearest earlier adrp
// put in it.
static void scan_code(const CodeScan *scan) {
  const uint64_t none = UINT64_MAX; // Not 0, since a position-independent file has a page 0
  uint64_t pages[32];
  for (size_t i = 0; i < countof(pages); i++) pages[i] = none;
  for (Reader code = reader_at(scan->code, 0); reader_left(&code) >= sizeof(uint32_t);) {
    uint64_t place = scan->start + code.offset;
    uint32_t word = read_u32(&code);
    uint64_t page = pages[word >> 5 & 31], low = word >> 10 & 0xfff;
    uint64_t distance = sign_extended((word >> 3 & ~3U) | (word >> 29 & 3), 21);
    if ((word & 0x7c000000) == BRANCH) // b, bl
      scan->found(scan->data, (AddressUse){place, place + 4 * sign_extended(word, 26), true});
    else if ((word & 0x9f000000) == 0x90000000) // adrp
      pages[word & 31] = (place & ~(uint64_t)0xfff) + (distance << 12);
    else if ((word & 0x9f000000) == 0x10000000) // adr, which a linker makes of a near adrp
      scan->found(scan->data, (AddressUse){place, pages[word & 31] = place + distance, false});
    else if ((word & 0xffc00000) == 0x91000000 && page != none) // add
      scan->found(scan->data, (AddressUse){place, page + low, false});
    else if ((word & 0xffc00000) == 0xf9400000 && page != none) // ldr
      scan->found(scan->data, (AddressUse){place, page + 8 * low, false});
  }
}

// Looks for `mov wN, #1`, then a str or stur of wN, and then a load from the same place. The load's
// encoding differs from the store's only in one bit and in its register.
static bool reloads_one(Span code) {
  enum { REGISTER = 31, LOADS = 1 << 22 };
  uint32_t holder = UINT32_MAX, load = 0;
  for (Reader words = reader_at(code, 0); reader_left(&words) >= sizeof(uint32_t);) {
    uint32_t word = read_u32(&words), rest = word & ~(uint32_t)REGISTER;
    if (load && rest == load) return true;
    if (rest == 0x52800020) holder = word & REGISTER;
    if ((word & 0xfec00000) == 0xb8000000 && (word & REGISTER) == holder) load = rest | LOADS;
  }
  return false;
}

// NVIDIA's toolkits have two targets for this processor: sbsa for servers such as Grace, and
// aarch64 for Jetson.
const Processor processor_aarch64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .targets = "sbsa-linux aarch64-linux",
    .marks = {(const uint8_t *)marks, sizeof marks},
    .address = R_AARCH64_ABS64,
    .address32 = R_AARCH64_ABS32,
    .relative = R_AARCH64_RELATIVE,
    .range = range,
    .jump_through = {{(const uint8_t *)jump_through, sizeof jump_through},
                     {{4, R_AARCH64_ADR_PREL_PG_HI21, 0, false},
                      {8, R_AARCH64_LDST64_ABS_LO12_NC, 0, false}}},
    .with_second = {{(const uint8_t *)with_second, sizeof with_second},
                    {{4, R_AARCH64_ADR_PREL_PG_HI21, 0, false},
                     {8, R_AARCH64_ADD_ABS_LO12_NC, 0, false},
                     {12, R_AARCH64_JUMP26, 0, true}}},
    .guarded = {{(const uint8_t *)guarded, sizeof guarded},
                {{4, R_AARCH64_ADR_GOT_PAGE, 0, false},
                 {8, R_AARCH64_LD64_GOT_LO12_NC, 0, false},
                 {12, R_AARCH64_JUMP26, 0, true}}},
    .scan = scan_code,
    .reloads_one = reloads_one,
};
