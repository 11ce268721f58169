verbcheck_folder(USES verbcheck_model_device PRIVATE fmt::fmt)
