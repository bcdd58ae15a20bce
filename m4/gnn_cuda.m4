# GNN_CUDA: the optional CUDA module.
AC_DEFUN([GNN_CUDA], [:])
