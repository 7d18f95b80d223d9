from plait.launch import launch

launch("plait.onnxruntime")
