# Whether a node is ready for a frame. The replay camera starts once every link is up.

bool active
bool one_process    # it shares the tracker's process and its images, and needs no topics to it
string[] connected  # the node's topics that have a peer, under their names before remapping
