"""Other ways to train the same networks, each given its best shot."""
