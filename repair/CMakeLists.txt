gpuready_library(repair SMALL LINKS formats queries)
