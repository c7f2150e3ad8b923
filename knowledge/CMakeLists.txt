gpuready_library(knowledge SMALL LINKS model)
