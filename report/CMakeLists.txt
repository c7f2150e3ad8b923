gpuready_library(report SMALL LINKS queries)
