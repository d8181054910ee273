# The totals after one image.

std_msgs/Header header  # the image's
SiteCount[] counts      # each line, then each zone
