// `cuweld doctor`: what it has found so far, and its trials.
#pragma once
#include "cli/cli.h"

typedef struct Doctor {
  Cli *cli;
  const char *compiler; // The one to link with
  bool brings_main;     // It links a `main` of its own unless it is told not to
  bool has_gpu, has_ffts;
  const char *program; // What the trial linked
} Doctor;

// Each gives what it found, for one line of the report, or NULL after reporting what is missing.
const char *doctor_link(Doctor *doctor);
const char *doctor_run(Doctor *doctor);
const char *doctor_optimize(Doctor *doctor);
const char *doctor_fft(Doctor *doctor);
