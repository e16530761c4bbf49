#include "../internal.h"

#ifdef SW_HAS_X86
#define SW_USE_SSE2
#define SW_TABLE sw_sse2
#define SW_TABLE_NAME "sse2"
#include "body.h"
#endif
