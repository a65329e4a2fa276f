"""What any part may need of the machine: child processes, cores, folders, files and limits."""
