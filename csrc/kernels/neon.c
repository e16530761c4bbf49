#include "../internal.h"

#ifdef SW_HAS_NEON
#define SW_USE_NEON
#define SW_TABLE sw_neon
#define SW_TABLE_NAME "neon"
#include "body.h"
#endif
