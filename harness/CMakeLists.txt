verbcheck_folder(USES verbcheck_transport verbcheck_files PRIVATE fmt::fmt)
