"""Files to conversations: manifests, annotation readers, audio, splits and the simulator."""
