gpuready_library(container SMALL LINKS checkup docker)
