gpuready_library(queries LINKS knowledge)
