#pragma once

#define DQVIEW_VERSION "0.2.0"
