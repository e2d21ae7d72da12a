"""What every environment shares: episode mechanics, commands, levels and spaces."""
