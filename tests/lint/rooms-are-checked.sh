#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

mkdir -p src/{base,plan,cli,annex} runtime
printf '#include "plan/plan.h"\nvoid quit(void) { exit(plan_one()); }\n' >src/cli/main.c
printf '#include "elf/elf.h"\n// exit(1)\nchar *s = "puts(\\"", c = '\''"'\''; int n = snprintf(s);\n' >src/plan/good.c
printf 'int plan_one(void) { return plan_two(); }\n' >src/plan/one.c
printf 'int plan_two(void) { return plan->plan_one; } // Not plan_one()\n' >src/plan/two.c
succeeds "$root/scripts/check-rooms" .

printf '#include "plan/plan.h"\n#include <host/host.h>\n#include "base/../cli/cli.h"\n' >src/base/base.h
printf 'void f(void) {\n  fputs("", stderr);\nexit(1);\n  printf("x");\n}\n' >src/plan/loud.c
echo '#include "format/format.h"' | tee src/annex/new.c >runtime/register.c
echo '#include "plan/private.h"' >src/cli/nosy.c
printf '#include "runtime/runtime.h"\n#include "stray.h"\n' >src/cli/wide.c
touch src/plan/third.h
fails "$root/scripts/check-rooms" .
says src/base/base.h:{1,2,3}': base may not' src/plan/loud.c:{2,3,4}': only src/cli' src/annex/new.c runtime/register.c \
  'nosy.c:1: cli may not include plan/private.h' 'third.h: a room has only' wide.c:{1,2}': cli may not'
says_not good.c main.c circle

printf 'int plan_two(void) {\n  return apply(plan_one);\n}\n' >src/plan/two.c
printf 'typedef struct Unit {\n} Unit;\n' >src/plan/plan.h
echo 'typedef VEC(int) Unit;' >src/cli/cli.h
fails "$root/scripts/check-rooms" .
says src/plan/{one,two}.c': its calls go round' 'Unit: two headers'
