"""The networks: tensors in, tensors out. A batch is a list of tensors that need not be equally long."""
