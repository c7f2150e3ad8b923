#pragma once

#include "daemon/examination.hpp"

namespace gpuready {

// One event for each change, with no number yet. After a restart, it leaves out what `previous.events` tell already.
ServiceEvents events_between(const Examination& previous, const Examination& next, const Moment& now);

// Whether the event is about this card, in whichever slot it then was.
bool is_about(const ServiceEvent& event, const Gpu& gpu);

}  // namespace gpuready
