// What `cuweld tune` and the two libraries that it loads into a command agree on.
#pragma once

// Both lie in this folder of libexec.
#define TUNE_FOLDER "cuweld-tune"
#define TIMER_FILE "timer.so"
#define REDIRECT_FILE "redirect.so"

// The path of CUPTI, and the folder in which each timed process writes a file of its own.
#define CUPTI_VARIABLE "CUWELD_CUPTI"
#define TIMES_VARIABLE "CUWELD_TIMES"
// Each line of such a file starts with one of these letters and a space.
enum {
  // The device's ordinal, the launches, their nanoseconds, the largest hash of one's sizes, and the
  // name.
  TIMES_KERNEL = 'K',
  TIMES_FILE = 'F',  // The path of a program or library that the process has mapped
  TIMES_FAULT = 'E', // Why the launches cannot be timed
};

// The path of a list: a file's path, then its copy's, and so on. A NUL ends each path.
#define COPIES_VARIABLE "CUWELD_COPIES"
