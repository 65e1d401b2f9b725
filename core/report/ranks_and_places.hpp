#pragma once

#include "core/store/run.hpp"

// How a sweep was spread out: over the ranks of each trial, and over hosts and devices.
namespace aorta {

// Adds the ranks and places to a cell's entry, and their two columns to its samples.
void add_spread_of_cell(const StoredCell& cell, CellResult& entry);

// Each host or device with the trials that ran there. Empty if they all simply ran on this host.
std::vector<PlaceUse> places_of_run(const Run& run);

// For the terminal, from the results.
std::string spread_text(const Results& results);

}  // namespace aorta
