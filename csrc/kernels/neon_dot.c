#include "../internal.h"

#ifdef SW_HAS_NEON_DOT
#define SW_USE_NEON
#define SW_USE_DOT
#define SW_TABLE sw_neon_dot
#define SW_TABLE_NAME "neon-dot"
#include "body.h"
#endif
