"""Render resources, plan against receipts and disk, and apply the plan."""
