"""Running networks with OpenVINO, CUDA or plain torch, behind one protocol."""
