#pragma once

namespace aorta {

// From here on, the processes of a launcher that is killed become our children, and not init's.
void adopt_orphans();

// Kills those, with all their descendants.
void kill_orphans();

}  // namespace aorta
