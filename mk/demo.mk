DEMO := examples/shapes

.PHONY: demo
demo: all ## Build, then name the shape in a picture with a small model
	$(CLI) run $(DEMO)/model.tflite -i $(DEMO)/sample.png --labels $(DEMO)/labels.txt
