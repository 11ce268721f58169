verbcheck_folder()
