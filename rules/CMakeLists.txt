gpuready_folders(folders)
gpuready_library(rules REGISTERS SMALL FOLDERS ${folders} LINKS queries udev)
