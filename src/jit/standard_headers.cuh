// The standard headers that libcuweld gives NVRTC, which has none. A line that starts with four
// slashes begins the text of the headers that it names, in which @ stands for the name. C's headers
// declare what nvcc allows in device code, most of which is built into NVRTC. C++'s are libcu++'s.

//// array atomic barrier bit bitset charconv chrono concepts expected functional initializer_list
//// inplace_vector iterator latch limits linalg mdspan memory numbers numeric optional random ranges
//// ratio semaphore source_location span string_view tuple type_traits utility variant version
#pragma once
#include <cuda/std/@>
#include <cuweld_std>

//// cuweld_std
#pragma once
namespace cuda { namespace std {} }
namespace std { using namespace ::cuda::std; }

//// algorithm
#pragma once
#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#else
#include <cuda/std/__algorithm_>
#endif
#include <cuda/std/utility>
#include <cuweld_std>

//// cstdint stdint.h cinttypes inttypes.h
#pragma once
#include <cuda/std/cstdint>
#include <cuweld_std>

//// climits limits.h
#pragma once
#include <cuda/std/climits>

//// cfloat float.h
#pragma once
#include <cuda/std/cfloat>
#ifndef FLT_MAX // Older releases leave it empty
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_EPSILON 1.1920928955078125e-7f
#define FLT_TRUE_MIN 1.4012984643248171e-45f
#define FLT_MIN 1.1754943508222875e-38f
#define FLT_MAX 3.4028234663852886e+38f
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#define DBL_EPSILON 2.2204460492503131e-16
#define DBL_TRUE_MIN 4.9406564584124654e-324
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#endif

//// cstddef stddef.h
#pragma once
#include <cuda/std/cstddef>
#include <cuweld_std>
#undef offsetof // libcu++'s is no constant expression
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

//// cstdbool stdbool.h cstdalign stdalign.h ciso646 iso646.h
// These are keywords in C++.

//// cassert assert.h
#ifdef NDEBUG
#undef assert
#define assert(condition) ((void)0)
#endif

//// cstdio stdio.h
#pragma once
namespace std { using ::printf; using ::size_t; }

//// cstdlib stdlib.h
#pragma once
namespace std { using ::abs; using ::labs; using ::llabs; using ::malloc; using ::free; using ::size_t; }

//// cstring string.h memory.h
#pragma once
namespace std { using ::memcpy; using ::memset; using ::size_t; }

//// ctime time.h
#pragma once
namespace std { using ::clock; using ::clock_t; using ::size_t; }

//// cstdarg stdarg.h
#pragma once
namespace std { using ::va_list; }

//// new
#pragma once
namespace std { using ::size_t; }

//// math.h
#include <cmath>

//// cmath
#pragma once
#include <cuda/std/limits>
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define HUGE_VAL ::cuda::std::numeric_limits<double>::infinity()
#define HUGE_VALF ::cuda::std::numeric_limits<float>::infinity()
// libcu++'s own <cmath> may follow and define these again, so they are spelled as it spells them.
#if !defined(INFINITY) && defined(_CUDA_VSTD)
#define INFINITY _CUDA_VSTD::numeric_limits<float>::infinity()
#define NAN _CUDA_VSTD::numeric_limits<float>::quiet_NaN()
#elif !defined(INFINITY)
#define INFINITY ::cuda::std::numeric_limits<float>::infinity()
#define NAN ::cuda::std::numeric_limits<float>::quiet_NaN()
#endif

// NVRTC has each function for float and for double. C++ also takes integers, and a mix, as doubles.
namespace cuweld_math {
template <class T, bool = ::cuda::std::numeric_limits<T>::is_integer> struct Number {};
template <class T> struct Number<T, true> { using Whole = void; using Any = void; };
template <> struct Number<float> { using Any = void; };
template <> struct Number<double> { using Any = void; };
}
#define CUWELD_OF_ONE(name) \
  template <class T, class = typename cuweld_math::Number<T>::Whole> \
  __device__ inline auto name(T x) -> decltype(name(0.0)) { return name(double(x)); } \
  namespace std { using ::name; }
#define CUWELD_OF_TWO(name) \
  template <class T, class U, class = typename cuweld_math::Number<T>::Any, \
            class = typename cuweld_math::Number<U>::Any> \
  __device__ inline double name(T x, U y) { return name(double(x), double(y)); } \
  namespace std { using ::name; using ::name##f; }
#define CUWELD_WITH_F(name) CUWELD_OF_ONE(name) namespace std { using ::name##f; }
#define CUWELD_AS_IS(name) namespace std { using ::name; using ::name##f; }
CUWELD_WITH_F(acos) CUWELD_WITH_F(acosh) CUWELD_WITH_F(asin) CUWELD_WITH_F(asinh)
CUWELD_WITH_F(atan) CUWELD_WITH_F(atanh) CUWELD_WITH_F(cbrt) CUWELD_WITH_F(ceil)
CUWELD_WITH_F(cos) CUWELD_WITH_F(cosh) CUWELD_WITH_F(erf) CUWELD_WITH_F(erfc)
CUWELD_WITH_F(exp) CUWELD_WITH_F(exp2) CUWELD_WITH_F(expm1) CUWELD_WITH_F(fabs)
CUWELD_WITH_F(floor) CUWELD_WITH_F(ilogb) CUWELD_WITH_F(lgamma) CUWELD_WITH_F(llrint)
CUWELD_WITH_F(llround) CUWELD_WITH_F(log) CUWELD_WITH_F(log10) CUWELD_WITH_F(log1p)
CUWELD_WITH_F(log2) CUWELD_WITH_F(logb) CUWELD_WITH_F(lrint) CUWELD_WITH_F(lround)
CUWELD_WITH_F(nearbyint) CUWELD_WITH_F(rint) CUWELD_WITH_F(round) CUWELD_WITH_F(sin)
CUWELD_WITH_F(sinh) CUWELD_WITH_F(sqrt) CUWELD_WITH_F(tan) CUWELD_WITH_F(tanh)
CUWELD_WITH_F(tgamma) CUWELD_WITH_F(trunc)
CUWELD_OF_ONE(isfinite) CUWELD_OF_ONE(isinf) CUWELD_OF_ONE(isnan) CUWELD_OF_ONE(signbit)
CUWELD_OF_TWO(atan2) CUWELD_OF_TWO(copysign) CUWELD_OF_TWO(fdim) CUWELD_OF_TWO(fmax)
CUWELD_OF_TWO(fmin) CUWELD_OF_TWO(fmod) CUWELD_OF_TWO(hypot) CUWELD_OF_TWO(nextafter)
CUWELD_OF_TWO(pow) CUWELD_OF_TWO(remainder)
CUWELD_AS_IS(fma) CUWELD_AS_IS(frexp) CUWELD_AS_IS(ldexp) CUWELD_AS_IS(modf) CUWELD_AS_IS(nan)
CUWELD_AS_IS(remquo) CUWELD_AS_IS(scalbln) CUWELD_AS_IS(scalbn)
namespace std { using ::abs; }
#undef CUWELD_OF_ONE
#undef CUWELD_OF_TWO
#undef CUWELD_WITH_F
#undef CUWELD_AS_IS

//// complex ccomplex
#pragma once
#include <cmath>
#include <cuda/std/complex>
#include <cuweld_std>

// The names that <cmath> puts in std hide libcu++'s. These are less special than libcu++'s own, so a
// call that finds both is not ambiguous.
namespace cuweld_math {
template <class T> __device__ void takes_complex(const ::cuda::std::complex<T> &, ...);
template <class T, class U, class = typename Number<T>::Any>
__device__ void takes_complex(const T &, const ::cuda::std::complex<U> &);
}
#define CUWELD_OF_COMPLEX(name) \
  template <class... T> \
  __device__ inline auto name(const T &...z) -> decltype(cuweld_math::takes_complex(z...), ::cuda::std::name(z...)) { \
    return ::cuda::std::name(z...); \
  }
namespace std {
CUWELD_OF_COMPLEX(abs) CUWELD_OF_COMPLEX(acos) CUWELD_OF_COMPLEX(acosh) CUWELD_OF_COMPLEX(asin)
CUWELD_OF_COMPLEX(asinh) CUWELD_OF_COMPLEX(atan) CUWELD_OF_COMPLEX(atanh) CUWELD_OF_COMPLEX(cos)
CUWELD_OF_COMPLEX(cosh) CUWELD_OF_COMPLEX(exp) CUWELD_OF_COMPLEX(log) CUWELD_OF_COMPLEX(log10)
CUWELD_OF_COMPLEX(pow) CUWELD_OF_COMPLEX(sin) CUWELD_OF_COMPLEX(sinh) CUWELD_OF_COMPLEX(sqrt)
CUWELD_OF_COMPLEX(tan) CUWELD_OF_COMPLEX(tanh)
}
#undef CUWELD_OF_COMPLEX
