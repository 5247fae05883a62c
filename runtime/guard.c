// Linked into the user's program by --guard-fpe. cuweld_guard_call calls the function whose address
// is in %r11 with floating-point traps masked, then puts the environment back, flags and all.
//
// It serves functions of every signature, which C cannot express. Arguments and results in
// registers are left alone. It cannot know how many are on the stack, so it copies 256 bytes; the
// longest list in CUDA's libraries takes less than 200.
__asm__(".pushsection .text\n"
        ".globl cuweld_guard_call\n"
        ".hidden cuweld_guard_call\n"
        ".type cuweld_guard_call, @function\n"
        ".set .Larguments, 256\n"
        ".set .Lx87, -48\n" // 28 bytes
        ".set .Lsse, -16\n"
        ".set .Lmasked, -8\n"
        ".balign 16\n"
        "cuweld_guard_call:\n"
        "  .cfi_startproc\n"
        "  push %rbp\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset %rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  sub $48 + .Larguments, %rsp\n"
        "  .set .Lat, 0\n"
        "  .rept .Larguments / 16\n"
        "  movups 16 + .Lat(%rbp), %xmm15\n"
        "  movups %xmm15, .Lat(%rsp)\n"
        "  .set .Lat, .Lat + 16\n"
        "  .endr\n"
        "  fnstenv .Lx87(%rbp)\n" // This also masks the x87's traps
        "  stmxcsr .Lsse(%rbp)\n"
        "  mov .Lsse(%rbp), %r10d\n"
        "  or $0x1f80, %r10d\n"
        "  mov %r10d, .Lmasked(%rbp)\n"
        "  ldmxcsr .Lmasked(%rbp)\n"
        "  call *%r11\n"
        "  fldenv .Lx87(%rbp)\n"
        "  ldmxcsr .Lsse(%rbp)\n"
        "  leave\n"
        "  .cfi_def_cfa %rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size cuweld_guard_call, . - cuweld_guard_call\n"
        ".popsection");
