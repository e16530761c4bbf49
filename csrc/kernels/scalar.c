#define SW_TABLE sw_scalar
#define SW_TABLE_NAME "scalar"
#include "body.h"
