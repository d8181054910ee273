"""What tracks mean at a site: metres on the floor, lines and zones, one id across cameras."""
