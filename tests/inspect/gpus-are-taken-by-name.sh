#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

printf '.version 8.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }\n' >k.ptx
while IFS='|' read -r typed meant; do
  got=$(query '[.gpus[].gpu] | join(" ")' --gpu "$typed" k.ptx)
  [ "$got" = "$meant" ] || die "--gpu '$typed' gave '$got', and means $meant"
done <<'NAMES'
90|90
sm_90a, 8.6;compute_80 75-real|75 80 86 90
8.0 9.0+PTX|80 90
h100|90
NVIDIA H100 80GB HBM3|90
NVIDIA A100-SXM4-40GB|80
Tesla V100S-PCIE-32GB|70
nvidia-tesla-t4|75
RTX 4090|89
rtx4090|89
4090|89
NVIDIA GeForce RTX 3080Ti Laptop GPU|86
RTX 2050|86
GTX 980|52
A10, A100, A1000|80 86
H100 A100 RTX 5090 75|75 80 90 120
Quadro RTX 6000|75
RTX A6000|86
NVIDIA RTX 6000 Ada Generation|89
NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition|120
Jetson Nano, Jetson Orin Nano|53 87
GB200 NVL72,DGX Spark|100 121
NAMES
same "$(query '[.gpus[].gpu] | join(" ")' --gpu $'Tesla T4\r\nRTX\xc2\xa04090\r\n' --gpu L4 k.ptx)" '75 89'

# Nothing is guessed: these are parts of names, or names that several architectures share.
for typed in RTX NVIDIA Ampere 'H100 Blackwell' 'RTX 6000' 'Titan X' H1000 'H100 turbo' 'GTX 960M' H100-80 '' ' , '; do
  status=0
  cuweld inspect --gpu "$typed" k.ptx 2>log || status=$?
  same "$status" 2
  grep -qF 'nor a GPU that cuweld knows' log
done

# A mock of the driver, with two GPUs.
cat >driver.c <<'C'
int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, ordinal < 2 ? 0 : 101; }
int cuCtxGetDevice(int *device) { return 201; }
int cuDeviceGetAttribute(int *value, int which, int device) {
  return *value = which == 75 ? 8 + device : device ? 0 : 6, 0;
}
C
grep -aoE 'cu(Get|Ctx|Device|Library|Kernel|Func|Launch|Occupancy)[A-Za-z_0-9]+' "$(command -v cuweld)" | sort -u |
  while read -r name; do grep -qw "$name" driver.c || echo "int $name() { return 1; }"; done >rest.c
mkdir driver
gcc -shared -fPIC driver.c rest.c -o driver/libcuda.so.1
same "$(LD_LIBRARY_PATH=driver query '[.gpus[].gpu] | join(" ")' --gpu native,T4 k.ptx)" '75 86 90'
