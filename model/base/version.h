#pragma once

#define DQVIEW_VERSION "0.1.0"
