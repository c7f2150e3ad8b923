#pragma once

#include "kernels/job_plan.hpp"

namespace gpuready {

// By slot, as in RowUpdate.
using JobRows = std::map<int, SmokeResult>;

// Runs a job to its end. That takes one worker, unless it dies with several devices under way or not yet begun.
JobRows run_job(const Subject& subject, const PlannedJob& planned, std::chrono::milliseconds timeout);

// What a later job found of a device that `earlier` is about, even if that job did not get as far as listing it.
SmokeResult row_of_device(const JobRows& rows, int slot, const SmokeResult& earlier);

// Empty if the worker loads here. It is started with no job.
std::string why_no_worker_starts();

}  // namespace gpuready
