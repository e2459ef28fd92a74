"""The YOLOv8 detector that finds the eye in raw ultrasound clips."""
